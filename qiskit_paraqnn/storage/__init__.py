"""Tables, job results and saved runs, read as data only and turned into traces."""
