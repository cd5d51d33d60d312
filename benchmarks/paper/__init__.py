"""The paper's comparison as published, and without the clean signal."""
