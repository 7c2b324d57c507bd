# ONNX Runtime is loaded at run time, so only its headers are needed to build.
set(SCONCE_ONNXRUNTIME "$ENV{SCONCE_ONNXRUNTIME}" CACHE PATH "ONNX Runtime 1.26 or later, with include/ and lib/")
if(NOT EXISTS ${SCONCE_ONNXRUNTIME}/include/onnxruntime_cxx_api.h)
    message(NOTICE "Sconce: this build runs no ONNX models, because SCONCE_ONNXRUNTIME names no folder with its headers.")
    sconce_unit(USES backend os EXCLUDE "network|^onnx|rewrites|runtime|session|steps|epilogues" PRIVATE dependency::json)
    return()
endif()

sconce_unit(USES backend cpu os PRIVATE dependency::json EXCLUDE absent)
target_include_directories(sconce_onnx SYSTEM PRIVATE ${SCONCE_ONNXRUNTIME}/include)
target_compile_definitions(sconce_onnx PRIVATE ORT_API_MANUAL_INIT)
if(EXISTS ${SCONCE_ONNXRUNTIME}/lib)
    file(COPY ${SCONCE_ONNXRUNTIME}/lib/ DESTINATION ${SCONCE_ENGINE_FOLDER}/onnxruntime)
endif()
