"""A small LoRA adapter on a pretrained encoder, which the model names and does not hold."""
