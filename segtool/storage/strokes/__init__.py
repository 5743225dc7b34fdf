"""Reading strokes in each of their forms, and giving their classes ids, names and colours."""
