"""What the readers refuse, set well above real use. docs/data.md states these figures."""

RECORD_CHARACTERS = 10_000_000
COLUMNS = 16_384
CLASSES = 10_000
JSON_DEPTH = 100
# JSON documents and a workbook's shared strings cannot be streamed.
IN_MEMORY_BYTES = 256_000_000
# A compressed file may always unpack to UNPACKED_BYTES, and beyond that to a multiple of its size.
UNPACKED_BYTES = 1_000_000_000
UNPACKED_RATIO = 100
