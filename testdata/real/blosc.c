// A library whose api() writes numbers through HDF5's blosc filter, which is a plugin, and sums what it reads back.
#include <hdf5.h>

enum { BLOSC = 32001, COUNT = 4096 };

int api(void) {
    int numbers[COUNT], back[COUNT] = {0}, sum = 0;
    hsize_t size = COUNT;
    for (int i = 0; i < COUNT; i++) numbers[i] = i % 4;
    hid_t file = H5Fcreate("numbers.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    hid_t layout = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(layout, 1, &size);
    H5Pset_filter(layout, BLOSC, H5Z_FLAG_MANDATORY, 0, NULL);
    hid_t set = H5Dcreate2(file, "n", H5T_NATIVE_INT, H5Screate_simple(1, &size, NULL), H5P_DEFAULT, layout, H5P_DEFAULT);
    if (set < 0 || H5Dwrite(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers) < 0 || H5Dclose(set) < 0) return -1;
    set = H5Dopen2(file, "n", H5P_DEFAULT);
    if (H5Dread(set, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, back) < 0) return -2;
    for (int i = 0; i < COUNT; i++) sum += back[i];
    return H5Dget_storage_size(set) < sizeof numbers ? sum : -3;
}
