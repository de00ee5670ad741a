"""What happened in matches, and what each action and player was worth."""
