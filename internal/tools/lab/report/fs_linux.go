package report

import (
	"cmp"
	"fmt"

	"golang.org/x/sys/unix"
)

// fileSystem names the usual file systems, and gives the type's number for any other.
func fileSystem(dir string) string {
	var fs unix.Statfs_t
	if unix.Statfs(dir, &fs) != nil {
		return ""
	}
	names := map[uint32]string{
		unix.EXT4_SUPER_MAGIC: "ext4", unix.XFS_SUPER_MAGIC: "xfs", unix.BTRFS_SUPER_MAGIC: "btrfs", 0x2fc12fc1: "zfs",
		unix.TMPFS_MAGIC: "tmpfs", unix.OVERLAYFS_SUPER_MAGIC: "overlay", unix.NFS_SUPER_MAGIC: "nfs", unix.PROC_SUPER_MAGIC: "proc",
	}
	return cmp.Or(names[uint32(fs.Type)], fmt.Sprintf("file system type %#x", fs.Type))
}
