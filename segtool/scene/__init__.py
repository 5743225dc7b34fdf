"""Edge-bounded regions, which are the sites of a photograph."""
