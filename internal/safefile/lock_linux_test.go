package safefile

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"golang.org/x/sys/unix"

	"cfrlab/internal/testkit"
)

func TestALockedFileIsOpenForWritingAsNFSNeeds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "entry")
	defer testkit.Must(Lock(t.Context(), path, "entry"))()
	for _, entry := range testkit.Must(os.ReadDir("/proc/self/fd")) {
		if target, _ := os.Readlink("/proc/self/fd/" + entry.Name()); target != path+".lock" {
			continue
		}
		descriptor := uintptr(testkit.Must(strconv.Atoi(entry.Name())))
		if flags := testkit.Must(unix.FcntlInt(descriptor, unix.F_GETFL, 0)); flags&unix.O_ACCMODE != unix.O_RDWR {
			t.Errorf("it is open with the flags %o", flags)
		}
		return
	}
	t.Error("the lock's file is not open")
}
