"""What `audit` needs of Kueue: the cases to search, and the changes to offer."""
