"""The Minecraft question-answering benchmark."""
