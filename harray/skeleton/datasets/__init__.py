"""Stored clips, their labels and their splits. NTU is a preset."""
