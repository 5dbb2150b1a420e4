"""People's answers as Kafka holds them: records, files and erasures."""
