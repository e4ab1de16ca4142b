export const MIB = 1024 * 1024;

/** The stated limits, under the names that `server_info` gives them. */
export const LIMITS = {
  request_bytes: 64 * MIB,
  /** Also the size up to which a file is hashed for its revision, and its lines are counted. */
  edit_bytes: 32 * MIB,
  /** Places that one call changes. */
  replacements: 2_000_000,
  /** Items in an argument that is a list, such as `edits`. */
  list_items: 50_000,
  patch_lines: 1_000_000,
  syntax_check_bytes: MIB,
  document_bytes: 256 * MIB,
  /** The converted text that searches keep in the state folder. */
  document_cache_bytes: 512 * MIB,
  download_bytes: 64 * MIB,
  image_pixels: 150_000_000,
  archive_depth: 3,
  work_ms: 30_000,
  /** The older contents that are held in memory for rebasing. Also the quota of a history that is in memory. */
  held_bytes: 128 * MIB,
  history_days: 30,
  /** Only age and the quota limit how far back `undo_edit` and `changes` reach. */
  undo_steps: Number.MAX_SAFE_INTEGER,
  held_steps: Number.MAX_SAFE_INTEGER,
  /** Files that `changes` lists for one step. */
  listed_files: 2000,
  /** What one `replace_in_files` may change. */
  replaced_files: 10_000,
  replaced_bytes: 64 * MIB,
  /** What one `delete_file` may take with a folder. */
  deleted_files: 200_000,
  sessions: 1000,
  match_ids: 4096,
  line_characters: 2000,
} as const;
