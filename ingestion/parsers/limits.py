"""What one file may hold. docs/reference/formats.md states the same figures."""

MB = 1024 * 1024

FILE_BYTES = 100 * MB
UNPACKED_BYTES = 1024 * MB
TEXT_CHARACTERS = 150_000_000
PAGES = 5000  # of a PDF, or slides
OCR_PAGES = 200
IMAGE_PIXELS = 150_000_000
ROWS = 1_100_000  # a little over what Excel allows in a sheet
ARCHIVE_MEMBERS = 5000
NESTED_FILES = 3  # an archive in an archive, or a mail in a mail
NESTED_VALUES = 60  # in JSON and YAML
NESTED_TAGS = 2048  # in HTML: where libxml2 stops
MAIL_HEADER = 20_000  # characters
SECONDS = 900
MEMORY_BYTES = 2048 * MB
