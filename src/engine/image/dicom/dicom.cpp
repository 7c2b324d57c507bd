// What a DICOM header says about its frames.
#include <dcmtk/dcmdata/dcdeftag.h>

#include <cmath>
#include <map>

#include "base/frame.hpp"
#include "image/container.hpp"
#include "image/dicom/header.hpp"
#include "image/dicom/levels.hpp"

namespace sconce::dicom {
namespace {

void check_holds_pixels(const Header& header) {
    const FileView rest(header.rest, header.is_big_endian);
    const std::uint64_t element = header.rest.size() >= 4 && rest.number(0, 2) == 0x7FE0 ? rest.number(2, 2) : 0;
    if (element != 0x08 && element != 0x09 && element != 0x10)
        fail(SCONCE_ERROR_IMAGE,
             "the DICOM file has no pixels. It is a report, a plan or a directory, or it is cut off");
    const std::string& syntax = header.transfer_syntax;
    if (syntax.starts_with("1.2.840.10008.1.2.4.10") || syntax.starts_with("1.2.840.10008.1.2.4.11")) {
        fail(SCONCE_ERROR_UNSUPPORTED,
             "the DICOM file holds MPEG, HEVC or JPEG XL. Save it uncompressed, or as JPEG, JPEG-LS or JPEG 2000");
    }
    if (!syntax.empty() && !syntax.starts_with("1.2.840.10008.1.2"))
        fail(SCONCE_ERROR_UNSUPPORTED, "the DICOM file has a private transfer syntax. Save it in a standard one");
}

PixelModule layout_of(const Attributes& image) {
    static const std::map<std::string_view, Photometric> known{
        {"MONOCHROME1", Photometric::white_is_zero},
        {"MONOCHROME2", Photometric::black_is_zero},
        {"PALETTE COLOR", Photometric::palette},
        {"RGB", Photometric::rgb},
        {"YBR_ICT", Photometric::rgb},  // JPEG 2000 undoes this and the next by itself
        {"YBR_RCT", Photometric::rgb},
        {"YBR_FULL", Photometric::ybr},
        {"YBR_FULL_422", Photometric::ybr}};
    const auto found = known.find(image.text(DCM_PhotometricInterpretation));
    if (found == known.end()) {
        fail(SCONCE_ERROR_UNSUPPORTED,
             "the DICOM file's PhotometricInterpretation is missing, or not MONOCHROME, PALETTE COLOR, RGB or a YBR of "
             "full range. Save it as one of those");
    }
    PixelModule layout{.size = {image.word(DCM_Columns).value_or(0), image.word(DCM_Rows).value_or(0)},
                       .channels = image.word(DCM_SamplesPerPixel).value_or(1),
                       .bits_allocated = image.word(DCM_BitsAllocated).value_or(0),
                       .is_signed = image.word(DCM_PixelRepresentation).value_or(0) != 0,
                       .is_planar = image.word(DCM_PlanarConfiguration).value_or(0) != 0,
                       .photometric = found->second};
    layout.bits_stored = image.word(DCM_BitsStored).value_or(layout.bits_allocated);
    layout.is_subsampled = found->first == "YBR_FULL_422" && layout.bits_allocated == 8;
    check_size(static_cast<std::uint64_t>(layout.size.width), static_cast<std::uint64_t>(layout.size.height),
               SCONCE_ERROR_IMAGE);
    if (layout.channels != (layout.photometric >= Photometric::rgb ? 3 : 1))
        fail_as_damaged(cat("it is ", found->first, " with ", layout.channels, " samples a pixel"));
    if (layout.bits_stored < 1 || layout.bits_stored > layout.bits_allocated)
        fail_as_damaged(cat("it stores ", layout.bits_stored, " bits in ", layout.bits_allocated));
    return layout;
}

std::uint32_t frame_count(const Attributes& image) {
    const double count = image.decimal(DCM_NumberOfFrames).value_or(1);
    if (!(count >= 0 && count <= INT32_MAX)) fail_as_damaged("its NumberOfFrames is not a count");
    return std::max(static_cast<std::uint32_t>(count), 1U);
}

/// The first of the two numbers is the distance between rows, and so a pixel's height.
std::optional<cv::Size2d> spacing_in(const Attributes& attributes, const DcmTagKey& tag) {
    const cv::Size2d size(attributes.decimal(tag, 1).value_or(0), attributes.decimal(tag, 0).value_or(0));
    return size.width > 0 && size.height > 0 ? std::optional(size) : std::nullopt;
}

/// That of the regions that show tissue in centimetres, if they all agree.
std::optional<cv::Size2d> ultrasound_spacing(const Attributes& image) {
    constexpr int centimetres = 3;
    std::optional<cv::Size2d> agreed;
    for (const Attributes& region : image.items(DCM_SequenceOfUltrasoundRegions)) {
        if (region.word(DCM_PhysicalUnitsXDirection) != centimetres ||
            region.word(DCM_PhysicalUnitsYDirection) != centimetres)
            continue;
        const cv::Size2d size(10 * std::abs(region.real(DCM_PhysicalDeltaX).value_or(0)),
                              10 * std::abs(region.real(DCM_PhysicalDeltaY).value_or(0)));
        if (agreed && size != *agreed) return std::nullopt;
        agreed = size;
    }
    return agreed;
}

cv::Size2d pixel_size_of(const Attributes& image) {
    if (const auto size = spacing_in(image, DCM_PixelSpacing)) return *size;
    if (const auto on_detector = spacing_in(image, DCM_ImagerPixelSpacing))
        return *on_detector / image.decimal(DCM_EstimatedRadiographicMagnificationFactor).value_or(1);
    return ultrasound_spacing(image).value_or(cv::Size2d());
}

std::shared_ptr<const LookupTable> table_in(const Attributes& holder, const DcmTagKey& sequence, bool is_signed) {
    const Attributes table = holder.item(sequence);
    const std::string data = table.bytes(DCM_LUTData);
    if (data.empty()) return nullptr;
    return std::make_shared<LookupTable>(LookupTable::read(table.bytes(DCM_LUTDescriptor), data, is_signed));
}

std::array<LookupTable, 3> palette_of(const Attributes& image, bool is_signed) {
    const auto read = [&](const DcmTagKey& descriptor, const DcmTagKey& plain, const DcmTagKey& segmented) {
        const std::string data = image.bytes(plain);
        return LookupTable::read(image.bytes(descriptor), data.empty() ? image.bytes(segmented) : data, is_signed,
                                 data.empty());
    };
    return {read(DCM_RedPaletteColorLookupTableDescriptor, DCM_RedPaletteColorLookupTableData,
                 DCM_SegmentedRedPaletteColorLookupTableData),
            read(DCM_GreenPaletteColorLookupTableDescriptor, DCM_GreenPaletteColorLookupTableData,
                 DCM_SegmentedGreenPaletteColorLookupTableData),
            read(DCM_BluePaletteColorLookupTableDescriptor, DCM_BluePaletteColorLookupTableData,
                 DCM_SegmentedBluePaletteColorLookupTableData)};
}

/// What may differ from frame to frame. Each call replaces only what its attributes give.
struct FrameSettings {
    GreyLevels levels;
    cv::Size2d pixel_size;

    void read_modality(const Attributes& from, bool is_signed) {
        if (auto table = table_in(from, DCM_ModalityLUTSequence, is_signed)) levels.modality_table = std::move(table);
        const std::optional<double> slope = from.decimal(DCM_RescaleSlope);
        const std::optional<double> intercept = from.decimal(DCM_RescaleIntercept);
        if (!slope || !intercept) return;
        if (*slope == 0 || std::isnan(*slope + *intercept))
            fail_as_damaged("its RescaleSlope is 0, or that or its RescaleIntercept is not a number");
        levels.slope = *slope;
        levels.intercept = *intercept;
    }

    void read_voi(const Attributes& from, bool is_signed) {
        const bool may_be_negative = !levels.modality_table && (is_signed || levels.intercept < 0);
        auto table = table_in(from, DCM_VOILUTSequence, may_be_negative);
        const std::optional<double> center = from.decimal(DCM_WindowCenter), width = from.decimal(DCM_WindowWidth);
        if (table || (center && width)) levels.voi_table = std::move(table);
        if (!center || !width) return;
        const std::string function = lower_case(from.text(DCM_VOILUTFunction));
        const bool is_linear = function != "sigmoid" && function != "linear_exact";
        if (std::isnan(*center) || !(is_linear ? *width >= 1 : *width > 0))
            fail_as_damaged("its WindowCenter or its WindowWidth is not valid");
        levels.window =
            is_linear ? VoiWindow{*center - 0.5, *width - 1} : VoiWindow{*center, *width, function == "sigmoid"};
    }

    void read_functional_groups(const Attributes& groups, bool is_signed, bool wants_window) {
        read_modality(groups.item(DCM_PixelValueTransformationSequence), is_signed);
        if (wants_window) read_voi(groups.item(DCM_FrameVOILUTSequence), is_signed);
        pixel_size = spacing_in(groups.item(DCM_PixelMeasuresSequence), DCM_PixelSpacing).value_or(pixel_size);
    }
};

/// One for each frame, or one for all.
std::vector<FrameSettings> settings_of(const Attributes& image, const PixelModule& layout, std::uint32_t count,
                                       bool wants_window) {
    FrameSettings shared{{}, pixel_size_of(image)};
    shared.read_modality(image, layout.is_signed);
    if (wants_window) shared.read_voi(image, layout.is_signed);
    shared.read_functional_groups(image.item(DCM_SharedFunctionalGroupsSequence), layout.is_signed, wants_window);
    std::vector<FrameSettings> all;
    for (const Attributes& groups : image.items(DCM_PerFrameFunctionalGroupsSequence))
        all.emplace_back(shared).read_functional_groups(groups, layout.is_signed, wants_window);
    if (all.empty()) return {shared};
    if (all.size() < count) fail_as_damaged(cat("it describes only ", all.size(), " of its ", count, " frames"));
    return all;
}

}  // namespace
}  // namespace sconce::dicom

namespace sconce {

Pages open_dicom(std::string_view file, bool window) {
    using namespace dicom;
    const Header header(file);
    check_holds_pixels(header);
    const Attributes image(header.data_set.get());
    const PixelModule layout = layout_of(image);
    const std::uint32_t count = frame_count(image);
    PixelData data(header, layout, count);
    const bool has_palette = layout.photometric == Photometric::palette;
    return {count, [=, data = std::move(data), keeps_data = header.inflated,
                    settings = settings_of(image, layout, count, window),
                    palette = has_palette ? palette_of(image, layout.is_signed)
                                          : std::array<LookupTable, 3>()](std::uint32_t index) {
                const FrameSettings& frame = settings[settings.size() == 1 ? 0 : index];
                const Samples samples = data.read(index);
                CodecOutput output = layout.channels == 3 ? in_colour(samples, layout)
                                     : has_palette        ? through_palette(samples, palette)
                                     : window             ? windowed(samples, layout, frame.levels)
                                                          : modality_values(samples, layout, frame.levels);
                output.pixel_size = frame.pixel_size;
                return output;
            }};
}

}  // namespace sconce
