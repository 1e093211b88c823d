"""Replays a team's solved tickets as they arrived, and compares the triage with what the team did."""
