"""Games: their environments, action spaces, tasks, teachers and facts."""
