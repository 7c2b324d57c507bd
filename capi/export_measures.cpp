// The export that measures a region or a box.
#include "boundary.hpp"
#include "result/measures.hpp"
#include "result/result.hpp"

using namespace sconce;

sconce_status sconce_result_measures(sconce_result result, int32_t list, uint32_t index, int32_t unit,
                                     sconce_measures* measures) {
    return guarded([&] {
        const auto found = handles::get<Result>(result);
        if (list != SCONCE_LIST_REGIONS && list != SCONCE_LIST_BOXES)
            fail(SCONCE_ERROR_ARGUMENT, "list is ", list, ", but only regions and boxes have measures");
        if (unit != SCONCE_UNIT_PIXELS && unit != SCONCE_UNIT_MILLIMETERS)
            fail(SCONCE_ERROR_ARGUMENT, unit, " is not a SCONCE_UNIT_ value");
        const std::vector<Item>& items = found->items(list);
        if (index >= items.size()) fail(SCONCE_ERROR_ARGUMENT, "index ", index, " is beyond a list of ", items.size());
        const PixelSize pixel = unit == SCONCE_UNIT_PIXELS ? in_pixels : found->pixel_size;
        if (!pixel.is_known()) {
            fail(SCONCE_ERROR_NOT_COMPUTED, "this result has no millimetres: that takes a pixel size in the frame, ",
                 "in the option pixel_size, in the rules or in the recipe");
        }
        write_struct(measures, "measures", measures_of(items[index], pixel));
    });
}
