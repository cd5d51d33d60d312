"""How fast ParaQNN is, beside its peers in the same run."""
