"""What answers, memories, plans and actions rest on, whether that still holds, and mending them when it does not."""
