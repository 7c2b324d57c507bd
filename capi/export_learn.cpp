// The export that learns a model from good parts.
#include "boundary.hpp"
#include "learning/learning.hpp"

using namespace sconce;

sconce_status sconce_learn(const char* good_folder, const char* backbone_path, const char* model_path,
                           const char* options, sconce_buffer* buffer, const char** json) {
    return give_text(buffer, json, [&] {
        return learn_from_folder(not_null(good_folder, "good_folder"), not_null(backbone_path, "backbone_path"),
                                 not_null(model_path, "model_path"), or_none(options));
    });
}
