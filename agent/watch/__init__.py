"""`watch`: polling, the webhook and the queue."""
