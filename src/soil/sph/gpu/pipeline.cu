#include <Eigen/Geometry>

// nvcc would leave out a call to the host's code, with a warning that Eigen has turned off.
#pragma nv_diag_error 20011, 20014

#include "soil/sph/gpu/pipeline.cpp"
