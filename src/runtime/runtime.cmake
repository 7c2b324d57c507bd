sconce_unit(runtime SOURCES batch_check.cpp box_meaning.cpp chain.cpp crops.cpp description.cpp device_claim.cpp
                            front.cpp golden_answer.cpp input_trial.cpp lane.cpp map_geometry.cpp meaning.cpp model.cpp
                            nesting.cpp opening.cpp probe.cpp program.cpp queue.cpp recipe_choice.cpp runner.cpp
                            score_kinds.cpp seams.cpp self_check.cpp stages.cpp starter.cpp tile_edges.cpp
                            tile_probe.cpp tile_trial.cpp tiles.cpp trials.cpp tuning.cpp warm_up.cpp
            USES image network preprocess task PRIVATE dependency::json)
