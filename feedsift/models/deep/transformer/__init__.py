"""Fine-tunes a Hugging Face encoder, with the context as its second segment."""
