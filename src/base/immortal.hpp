#pragma once

namespace sconce {

/// The process's one T. It is never destroyed, because the host may exit with handles open and threads at work.
template <class T>
T& immortal() {
    static T* const instance = new T();
    return *instance;
}

}  // namespace sconce
