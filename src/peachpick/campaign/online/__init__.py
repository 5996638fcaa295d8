"""What a campaign believes while it runs: a cache of the crowd model, and a watch on each worker."""
