# Pass or fail, and the frames that failed.
target_sources(sconce_front PRIVATE
    line/entry.cpp line/failed_folder.cpp line/failed_frames.cpp line/frame_file.cpp line/frame_view.cpp
    line/held_frame.cpp
    line/evidence.cpp line/expected_frame.cpp line/gaps.cpp line/judge.cpp line/range.cpp line/rule.cpp
    line/rulebook.cpp line/rules.cpp line/subject.cpp line/trial.cpp line/zones.cpp)
target_include_directories(sconce_front PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
