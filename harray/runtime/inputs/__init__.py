"""Users' files, in folders and archives."""
