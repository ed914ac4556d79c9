"""The home page. It puts together commands, shows what they would read, and runs them."""
