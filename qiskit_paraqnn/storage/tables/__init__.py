"""Readers of tables in text files and workbooks. Each returns `Table`s."""
