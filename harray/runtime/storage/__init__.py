"""Files that appear whole, carry checksums and have one owner, on a disk or on S3."""
