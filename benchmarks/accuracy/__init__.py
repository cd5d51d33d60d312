"""ParaQNN beside its peers, on traces whose truth is known and on real ones."""
