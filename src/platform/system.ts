// What this operating system can do, and what the file system at a path can. The rest asks here, and not which system
// this is. A call that a system offers can still fail for one file, so each of its users has a way to go on without it.
import { statfsSync } from "node:fs";
import { isLinux, isWindows } from "./runtime.ts";

export interface System {
  /** The C library, and its function that gives the address of `errno`. */
  libc?: { file: string; errnoLocation: string };
  /** The call that swaps two files, or renames without overwriting, in one step. */
  atomicRename?: "renameat2" | "renamex_np";
  /** How extended attributes are kept: by listing and setting each one, or by copying all from another file. */
  attributes?: "xattr" | "copyfile";
  /** What shows the files that other processes have open. */
  processInfo?: "procfs" | "libproc";
  /** A lease tells whether another program has a file open, and holds off those that would open it. */
  hasLeases: boolean;
  /** A lock can stand for a whole tree of folders. */
  hasTreeLocks: boolean;
  /** Change events that can be read on demand, and that say when some were lost. */
  hasChangeEvents: boolean;
  /** Files that live in memory, and can be executed. */
  hasMemoryFiles: boolean;
  /** The kernel can kill a process when its parent dies. */
  hasParentDeathSignal: boolean;
  /** Blocks can be taken out of the start of a file, on some file systems. */
  canCollapseFiles: boolean;
  canSyncFolders: boolean;
  /** A file can be looked up through its folder's descriptor, with a result whose layout is fixed. */
  hasStatx: boolean;
  /** `statfs` gives the numbers that `fileSystemAt` knows. */
  tellsFileSystemType: boolean;
  /** Whether its usual file systems are case-insensitive. */
  namesIgnoreCase: boolean;
  hasDriveLetters: boolean;
  /** How the name of a program's file ends. */
  programSuffix: string;
  /** The maximum total size of a command's arguments, with room left for the environment. */
  maxArgumentBytes: number;
  /** The variable that names the user's cache folder, and where that is under the home folder otherwise. */
  cacheFolder: { variable: string; underHome: string };
  /** The same for the folder of data that must last. */
  dataFolder: { variable: string; underHome: string };
  /** The same for the folder of programs' settings. */
  settingsFolder: { variable?: string; underHome: string };
}

const LINUX: System = {
  // musl has no libc.so.6, but its loader takes any name that starts with "libc." to mean itself.
  libc: { file: "libc.so.6", errnoLocation: "__errno_location" },
  atomicRename: "renameat2",
  attributes: "xattr",
  processInfo: "procfs",
  hasLeases: true,
  hasTreeLocks: true,
  hasChangeEvents: true,
  hasMemoryFiles: true,
  hasParentDeathSignal: true,
  canCollapseFiles: true,
  hasStatx: true,
  tellsFileSystemType: true,
  canSyncFolders: true,
  namesIgnoreCase: false,
  hasDriveLetters: false,
  programSuffix: "",
  maxArgumentBytes: 240_000,
  cacheFolder: { variable: "XDG_CACHE_HOME", underHome: ".cache" },
  dataFolder: { variable: "XDG_STATE_HOME", underHome: ".local/state" },
  settingsFolder: { variable: "XDG_CONFIG_HOME", underHome: ".config" },
};

const WITHOUT_LINUX_CALLS = {
  hasLeases: false,
  hasTreeLocks: false,
  hasChangeEvents: false,
  hasMemoryFiles: false,
  hasParentDeathSignal: false,
  canCollapseFiles: false,
  hasStatx: false,
  tellsFileSystemType: false,
};

const MACOS: System = {
  ...WITHOUT_LINUX_CALLS,
  libc: { file: "libSystem.B.dylib", errnoLocation: "__error" },
  atomicRename: "renamex_np",
  attributes: "copyfile",
  processInfo: "libproc",
  canSyncFolders: true,
  namesIgnoreCase: true,
  hasDriveLetters: false,
  programSuffix: "",
  maxArgumentBytes: 240_000,
  cacheFolder: { variable: "XDG_CACHE_HOME", underHome: "Library/Caches" },
  dataFolder: { variable: "XDG_STATE_HOME", underHome: "Library/Application Support" },
  settingsFolder: { underHome: "Library/Application Support" },
};

const WINDOWS: System = {
  ...WITHOUT_LINUX_CALLS,
  canSyncFolders: false,
  namesIgnoreCase: true,
  hasDriveLetters: true,
  programSuffix: ".exe",
  maxArgumentBytes: 24_000,
  cacheFolder: { variable: "LOCALAPPDATA", underHome: ".cache" },
  dataFolder: { variable: "LOCALAPPDATA", underHome: "AppData/Local" },
  settingsFolder: { variable: "APPDATA", underHome: "AppData/Roaming" },
};

export const system: Readonly<System> = isLinux ? LINUX : isWindows ? WINDOWS : MACOS;

export interface FileSystem {
  /** The kernel itself keeps the files, and not a server or a FUSE program. So it sees every change and every writer. */
  isLocal: boolean;
  /** Its server grants the leases, so one may be refused though nobody has the file open. */
  hasServerLeases: boolean;
}

/** The `statfs` types of ext2 to ext4, XFS, Btrfs, F2FS, ZFS, bcachefs, tmpfs and overlayfs. */
const LOCAL_TYPES = [0xef53, 0x58465342, 0x9123683e, 0xf2f52010, 0x2fc12fc1, 0xca451a4e, 0x01021994, 0x794c7630];
/** Those of NFS, CIFS and SMB2. */
const NFS_AND_SMB_TYPES = [0x6969, 0xff534d42, 0xfe534d42];

/** The file system that holds an existing path. */
export function fileSystemAt(path: string): FileSystem {
  const type = system.tellsFileSystemType ? statfsSync(path).type >>> 0 : 0;
  return { isLocal: LOCAL_TYPES.includes(type), hasServerLeases: NFS_AND_SMB_TYPES.includes(type) };
}
