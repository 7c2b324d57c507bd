#include "image/dicom/header.hpp"

#include <dcmtk/dcmdata/dcdeftag.h>
#include <dcmtk/dcmdata/dcistrmb.h>
#include <dcmtk/dcmdata/dcmetinf.h>
#include <dcmtk/dcmdata/dcsequen.h>
#include <dcmtk/dcmdata/dcuid.h>

#ifdef _MSC_VER
#include <intrin.h>
#endif

#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/limits.hpp"
#include "image/codecs.hpp"
#include "image/container.hpp"
#include "protocol/wire.hpp"

namespace sconce::dicom {
namespace {

using namespace std::string_view_literals;

std::uintptr_t stack_position() {
#ifdef _MSC_VER
    return reinterpret_cast<std::uintptr_t>(_AddressOfReturnAddress());
#else
    return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
#endif
}

/// DCMTK recurses for each sequence in a sequence. This stream runs dry before that can overflow the stack.
class BoundedInput final : public DcmInputBufferStream {
public:
    explicit BoundedInput(std::string_view bytes) {
        if (!bytes.empty()) setBuffer(bytes.data(), static_cast<offile_off_t>(bytes.size()));
        setEos();
    }

    offile_off_t avail() override {
        constexpr std::uintptr_t most_stack = 100'000;  // about 100 levels, where real files have under ten
        is_too_deep_ = is_too_deep_ || stack_position() + most_stack < start_;
        return is_too_deep_ ? 0 : DcmInputBufferStream::avail();
    }

    /// Reads up to `stop`, or else to the end.
    void parse(DcmItem& target, E_TransferSyntax syntax, const DcmTagKey& stop = DCM_UndefinedTagKey) {
        target.transferInit();
        const OFCondition outcome = stop == DCM_UndefinedTagKey
                                        ? target.read(*this, syntax)
                                        : target.readUntilTag(*this, syntax, EGL_noChange, DCM_MaxReadLength, stop);
        target.transferEnd();
        if (is_too_deep_) fail_as_damaged("its DICOM sequences are nested too deeply");
        if (outcome.bad()) fail_as_damaged(cat("its DICOM header is not valid at byte ", tell(), " of a data set"));
    }

private:
    std::uintptr_t start_ = stack_position();
    bool is_too_deep_ = false;
};

/// Where a file does not give types, DCMTK without a dictionary keeps a sequence as plain bytes. It does take any
/// element without a length for a sequence.
DcmElement* reread_as_sequence(DcmItem& parent, const DcmTagKey& tag, const std::string& items) {
    const std::string bytes =
        cat(wire::pack(tag.getGroup(), tag.getElement(), UINT32_MAX), items, "\xFE\xFF\xDD\xE0\0\0\0\0"sv);
    DcmDataset holder;
    BoundedInput(bytes).parse(holder, EXS_LittleEndianImplicit);
    std::unique_ptr<DcmElement> sequence(holder.remove(tag));
    if (!sequence || parent.insert(sequence.get(), OFTrue).bad()) fail_as_damaged("a DICOM sequence is not valid");
    return sequence.release();
}

std::string inflate_rest(BoundedInput& input) {
    constexpr std::size_t step = 1 << 16;
    std::string rest;
    for (offile_off_t count = 1; count > 0;) {
        const std::size_t size = rest.size();
        if (size > max_image_bytes) fail(SCONCE_ERROR_IMAGE, "it inflates to over ", size_text(max_image_bytes));
        rest.resize(size + step);
        count = input.read(rest.data() + size, step);
        rest.resize(size + static_cast<std::size_t>(count));
    }
    if (!input.good()) fail_as_damaged("its deflated data is not valid");
    return rest;
}

}  // namespace

DcmElement* Attributes::find(const DcmTagKey& tag) const {
    DcmElement* element = nullptr;
    return item_ != nullptr && item_->findAndGetElement(tag, element).good() ? element : nullptr;
}

std::string Attributes::bytes(const DcmTagKey& tag) const {
    DcmElement* element = find(tag);
    if (element == nullptr || !element->isLeaf() || element->getLengthField() == 0) return {};
    std::string value(element->getLengthField(), '\0');
    if (element->getPartialValue(value.data(), 0, element->getLengthField(), nullptr, EBO_LittleEndian).bad())
        fail_as_damaged("a DICOM attribute cannot be read");
    return value;
}

std::string Attributes::text(const DcmTagKey& tag) const {
    const std::string value = bytes(tag);
    return std::string(trim(std::string_view(value).substr(0, value.find('\0'))));
}

std::optional<int> Attributes::word(const DcmTagKey& tag) const {
    const std::string value = bytes(tag);
    return value.size() < 2 ? std::nullopt : std::optional(static_cast<int>(FileView(value, false).number(0, 2)));
}

std::optional<double> Attributes::real(const DcmTagKey& tag) const {
    const std::string value = bytes(tag);
    return value.size() < 8 ? std::nullopt : std::optional(std::bit_cast<double>(FileView(value, false).number(0, 8)));
}

std::optional<double> Attributes::decimal(const DcmTagKey& tag, std::size_t index) const {
    const std::string all = text(tag);
    std::string_view digits = all;
    for (; index > 0; --index) digits.remove_prefix(std::min(digits.find('\\'), digits.size() - 1) + 1);
    digits = trim(digits.substr(0, digits.find('\\')));
    if (digits.empty()) return std::nullopt;
    if (digits.starts_with('+')) digits.remove_prefix(1);
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
    const bool is_number = error == std::errc() && end == digits.data() + digits.size() && std::isfinite(value);
    return is_number ? value : std::numeric_limits<double>::quiet_NaN();
}

std::vector<Attributes> Attributes::items(const DcmTagKey& tag) const {
    DcmElement* sequence = find(tag);
    if (sequence != nullptr && sequence->isLeaf()) sequence = reread_as_sequence(*item_, tag, bytes(tag));
    std::vector<Attributes> all;
    if (sequence == nullptr || sequence->ident() != EVR_SQ) return all;
    for (DcmObject* next = nullptr; (next = sequence->nextInContainer(next)) != nullptr;)
        all.emplace_back(static_cast<DcmItem*>(next));
    return all;
}

Attributes Attributes::item(const DcmTagKey& tag) const {
    const std::vector<Attributes> all = items(tag);
    return all.empty() ? Attributes() : all[0];
}

Header::Header(std::string_view file) {
    // DCMTK would quote the header on stderr.
    [[maybe_unused]] static const bool is_quiet = (DCM_dcmdataLogger.setLogLevel(OFLogger::OFF_LOG_LEVEL), true);

    file.remove_prefix(dicom_start(file).value_or(0));
    if (file.starts_with("\2\0"sv)) {
        DcmMetaInfo meta;
        BoundedInput input(file);
        input.parse(meta, EXS_Unknown);
        transfer_syntax = Attributes(&meta).text(DCM_TransferSyntaxUID);
        file.remove_prefix(static_cast<std::size_t>(input.tell()));
    }

    // Some files are not coded as their transfer syntax says, so the first element decides.
    const bool is_deflated = transfer_syntax == UID_DeflatedExplicitVRLittleEndianTransferSyntax;
    const std::string_view first = FileView(file, false).part(0, 8);
    const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
    is_explicit = is_deflated || (is_capital(first[4]) && is_capital(first[5]));
    is_big_endian = transfer_syntax.empty() ? is_explicit && first[0] == 0 && first[1] != 0
                                            : transfer_syntax == UID_BigEndianExplicitTransferSyntax;
    E_TransferSyntax syntax = EXS_JPEGProcess1;  // explicit and little-endian, and allows a compressed icon
    if (!is_explicit) syntax = EXS_LittleEndianImplicit;
    if (is_big_endian) syntax = EXS_BigEndianExplicit;
    if (is_deflated) syntax = EXS_DeflatedLittleEndianExplicit;

    BoundedInput input(file);
    input.parse(*data_set, syntax, DCM_FloatPixelData);  // the first of the three kinds of pixel data
    input.putback();
    if (is_deflated) inflated = std::make_shared<std::string>(inflate_rest(input));
    rest = is_deflated ? std::string_view(*inflated) : file.substr(static_cast<std::size_t>(input.tell()));
}

}  // namespace sconce::dicom
