"""What is evaluated: functions, agents, endpoints, prompts and recorded traces."""
