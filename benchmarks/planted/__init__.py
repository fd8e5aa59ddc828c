"""An agent over a public corpus that follows a script, and scripts with one fault planted."""
