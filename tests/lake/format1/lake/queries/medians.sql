SELECT model, median FROM results ORDER BY model
