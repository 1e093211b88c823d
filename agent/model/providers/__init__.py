"""Anthropic's and OpenAI's APIs, behind the Agents SDK's model interface."""
