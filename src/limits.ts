export const MIB = 1024 * 1024;

/** The stated limits, under the names that `server_info` gives them. */
export const LIMITS = {
  request_bytes: 64 * MIB,
  /** Also the size up to which a file is hashed for its revision, and its lines are counted. */
  edit_bytes: 32 * MIB,
  /** Places that one `replace_all` changes. */
  replacements: 2_000_000,
  syntax_check_bytes: MIB,
  document_bytes: 256 * MIB,
  download_bytes: 64 * MIB,
  image_pixels: 150_000_000,
  archive_depth: 3,
  work_ms: 30_000,
  held_bytes: 128 * MIB,
  undo_steps: 25,
  match_ids: 4096,
  line_characters: 2000,
} as const;
