sconce_unit(runtime SOURCES batch_check.cpp description.cpp device_claim.cpp front.cpp golden_answer.cpp
                            input_trial.cpp lane.cpp model.cpp opening.cpp
                            probe.cpp program.cpp queue.cpp recipe_choice.cpp runner.cpp self_check.cpp tuning.cpp
                            warm_up.cpp
            USES image network preprocess task PRIVATE dependency::json)
include(runtime/meaning.cmake)
include(runtime/pipeline.cmake)
include(runtime/tiling.cmake)
