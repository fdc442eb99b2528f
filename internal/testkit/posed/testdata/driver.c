// A stand-in for NVIDIA's libcuda.so.1.
// It has an H100 under driver 580, unless the variables below say otherwise.
#include <stdio.h>
#include <stdlib.h>

static long setting(const char *name, long usual) { return getenv(name) ? atol(getenv(name)) : usual; }

int cuInit(unsigned flags) {
	const char *visible = getenv("CUDA_VISIBLE_DEVICES");
	int hidden = visible && visible[0] == '\0';
	return setting("POSED_STATUS", hidden ? 100 : 0);
}

int cuDriverGetVersion(int *version) {
	*version = setting("POSED_VERSION", 13000);
	return 0;
}

int cuDeviceGet(int *device, int ordinal) {
	*device = ordinal;
	return 0;
}

int cuDeviceGetName(char *name, int size, int device) {
	snprintf(name, size, "CPU posing as a GPU");
	return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device) {
	long capability = setting("POSED_CAPABILITY", 90);
	*value = attribute == 75 ? capability / 10 : capability % 10;
	return attribute == 75 || attribute == 76 ? 0 : 1;
}

int cuDeviceTotalMem_v2(size_t *bytes, int device) {
	*bytes = (size_t) 80 << 30;
	return 0;
}

int cuGetErrorString(int status, const char **text) {
	*text = status == 100 ? "no CUDA-capable device is detected" : "the posed reason";
	return 0;
}
