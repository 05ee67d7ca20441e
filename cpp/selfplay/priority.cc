#include "cpp/selfplay/priority.h"

#if defined(__linux__)
#include <sys/resource.h>
#elif defined(__APPLE__)
#include <pthread/qos.h>
#endif

namespace polygames {

void lower_priority() {
#if defined(__linux__)
  // Linux keeps a niceness for each thread; elsewhere this would slow the whole process.
  constexpr int kNiceness = 10;
  setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + kNiceness);
#elif defined(__APPLE__)
  // Not the background class, which keeps a thread off the performance cores.
  pthread_set_qos_class_self_np(QOS_CLASS_UTILITY, 0);
#endif
}

}  // namespace polygames
