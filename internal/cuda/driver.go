package cuda

/*
#cgo linux LDFLAGS: -ldl
#include <dlfcn.h>
#include <stddef.h>

static void *driver;

static int openDriver(void) {
	driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
	return driver != NULL;
}

// CALL calls a function of the driver, and gives its status. 500 is CUDA_ERROR_NOT_FOUND.
#define CALL(name, types, ...) \
	(dlsym(driver, name) ? ((int (*) types) dlsym(driver, name))(__VA_ARGS__) : 500)

typedef struct {
	char name[256];
	int major, minor, version;
	size_t memory;
} card;

// describe stops at the first call that fails, and returns its status.
static int describe(card *c) {
	enum { capabilityMajor = 75, capabilityMinor = 76 };
	int device = 0;
	int status = CALL("cuInit", (unsigned), 0);
	if (!status) status = CALL("cuDriverGetVersion", (int *), &c->version);
	if (!status) status = CALL("cuDeviceGet", (int *, int), &device, 0);
	if (!status) status = CALL("cuDeviceGetName", (char *, int, int), c->name, sizeof c->name, device);
	if (!status) status = CALL("cuDeviceGetAttribute", (int *, int, int), &c->major, capabilityMajor, device);
	if (!status) status = CALL("cuDeviceGetAttribute", (int *, int, int), &c->minor, capabilityMinor, device);
	if (!status) status = CALL("cuDeviceTotalMem_v2", (size_t *, int), &c->memory, device);
	return status;
}

static const char *reason(int status) {
	const char *text = NULL;
	(void) CALL("cuGetErrorString", (int, const char **), status, &text);
	return text ? text : "it gives no reason";
}
*/
import "C"

import "fmt"

// The statuses of the driver that mean a machine with no card.
const (
	stubLibrary = 34  // the library is the CUDA toolkit's stand-in, and no driver
	noDevice    = 100 // also when CUDA_VISIBLE_DEVICES hides every card
)

func askDriver() (Card, error) {
	if C.openDriver() == 0 {
		return Card{}, fmt.Errorf("%w: the driver's libcuda.so.1 is not installed", ErrNoCard)
	}
	var c C.card
	status := C.describe(&c)
	if status == stubLibrary || status == noDevice {
		return Card{}, fmt.Errorf("%w: %s", ErrNoCard, C.GoString(C.reason(status)))
	}
	if status != 0 {
		return Card{}, fmt.Errorf("NVIDIA's driver fails with error %d: %s", status, C.GoString(C.reason(status)))
	}
	return Card{
		Name:       C.GoString(&c.name[0]),
		Capability: int(10*c.major + c.minor),
		Memory:     int64(c.memory),
		Version:    int(c.version),
	}, nil
}
