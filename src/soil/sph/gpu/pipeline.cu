#include "soil/sph/gpu/pipeline.cpp"
