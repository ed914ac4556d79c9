"""What drives the judgement: regression of severity on features."""
