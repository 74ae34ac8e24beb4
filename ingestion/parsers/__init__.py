"""Files to blocks. Nothing here touches Django or a store: it all runs in a capped child process."""
