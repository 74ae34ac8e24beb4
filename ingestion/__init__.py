"""Documents and versions, and the pipeline that turns their files into knowledge."""
