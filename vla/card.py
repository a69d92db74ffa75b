"""Where an agent's folder keeps its language model, and the record that makes it an agent."""

FORMAT = 1
RECORD = "agent.json"  # its world, its sequence settings and how it was trained
FACTS = "card.json"  # what an exported agent's model card says, so that it can be said again
STAGE = "vla"
