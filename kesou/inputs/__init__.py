"""What the user writes in a workspace: seeds, word lists, samples and corrections."""
