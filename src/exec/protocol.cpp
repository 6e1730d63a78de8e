#include "exec/protocol.hpp"

#include <fmt/format.h>

#include <boost/pfr/core.hpp>
#include <cstring>
#include <type_traits>

#include "core/status.hpp"

namespace chronofleet::detail {
namespace {

enum class Tag : std::uint8_t { null, boolean, integer, number, text, list, table };

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// Visits a struct's fields, for both directions.
template <class Codec, class T>
void fields(Codec& codec, T& x) {
  using Type = std::remove_const_t<T>;
  const auto each = [&codec](auto&... field) { (codec(field), ...); };
  // Of another version's setup, only the version can be read.
  if constexpr (std::is_same_v<Type, Setup>) {
    each(x.version);
    if (x.version == protocol_version) each(x.model, x.inputs, x.trials_folder, x.landmark);
  } else if constexpr (std::is_same_v<Type, HostSetup>) {
    each(x.setup);
    if (x.setup.version == protocol_version)
      each(x.directory, x.threads, x.timeout, x.recycle_after);
  } else if constexpr (std::is_same_v<Type, ModelSpec>) {
    each(x.name, x.command, x.cwd, x.pickle, x.templates, x.outputs, x.units);
  } else {
    boost::pfr::for_each_field(x, each);
  }
}

class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(out) {}

  template <class T>
  void operator()(const T& x) {
    if constexpr (Plain<T>) {
      out_.append(reinterpret_cast<const char*>(&x), sizeof x);
    } else {
      fields(*this, x);
    }
  }
  void operator()(const std::string& text) {
    count(text.size());
    out_ += text;
  }
  template <class T>
  void operator()(const std::optional<T>& item) {
    (*this)(item.has_value());
    if (item) (*this)(*item);
  }
  template <class T>
  void operator()(const std::vector<T>& items) {
    count(items.size());
    for (const T& item : items) (*this)(item);
  }
  template <class T>
  void operator()(const Named<T>& entries) {
    count(entries.size());
    for (const auto& [name, value] : entries) {
      (*this)(name);
      (*this)(value);
    }
  }
  void operator()(const Output& output) {
    std::visit([&](const auto& x) { tagged(output.index() == 0 ? Tag::number : Tag::list, x); },
               output);
  }
  void operator()(const Value& value) {
    if (value.is_boolean()) return tagged(Tag::boolean, static_cast<std::uint8_t>(value.boolean()));
    if (value.is_integer()) return tagged(Tag::integer, value.integer());
    if (value.is_number()) return tagged(Tag::number, value.number());
    if (value.is_text()) return tagged(Tag::text, value.text());
    if (value.is_list()) return tagged(Tag::list, value.list());
    if (value.is_table()) return tagged(Tag::table, value.table());
    (*this)(Tag::null);
  }

 private:
  void count(std::size_t size) { (*this)(static_cast<std::uint32_t>(size)); }
  template <class T>
  void tagged(Tag tag, const T& x) {
    (*this)(tag);
    (*this)(x);
  }

  std::string& out_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view in) : in_(in) {}

  template <class T>
  T read() {
    T x{};
    (*this)(x);
    return x;
  }

  template <class T>
  void operator()(T& x) {
    if constexpr (Plain<T>) {
      std::memcpy(&x, take(sizeof x).data(), sizeof x);
    } else {
      fields(*this, x);
    }
  }
  void operator()(bool& flag) { flag = read<std::uint8_t>() != 0; }
  void operator()(Status& status) {
    const auto index = read<std::uint8_t>();
    if (index >= status_names.size()) throw ProtocolError("unknown status");
    status = static_cast<Status>(index);
  }
  void operator()(std::string& text) { text = take(read<std::uint32_t>()); }
  template <class T>
  void operator()(std::optional<T>& item) {
    if (read<bool>()) item = read<T>();
  }
  template <class T>
  void operator()(std::vector<T>& items) {
    for (auto left = read<std::uint32_t>(); left > 0; --left) items.push_back(read<T>());
  }
  template <class T>
  void operator()(Named<T>& entries) {
    for (auto left = read<std::uint32_t>(); left > 0; --left) {
      const auto name = read<std::string>();
      entries.set(name, read<T>());
    }
  }
  void operator()(Output& output) {
    if (read<Tag>() == Tag::number) {
      output = read<double>();
    } else {
      output = read<std::vector<double>>();
    }
  }
  void operator()(Value& value) {
    constexpr int deepest = 100;
    if (++depth_ > deepest) throw ProtocolError("a value is nested too deeply");
    value = read_value();
    --depth_;
  }

 private:
  Value read_value() {
    switch (read<Tag>()) {
      case Tag::null:
        return {};
      case Tag::boolean:
        return read<std::uint8_t>() != 0;
      case Tag::integer:
        return read<std::int64_t>();
      case Tag::number:
        return read<double>();
      case Tag::text:
        return read<std::string>();
      case Tag::list:
        return read<List>();
      case Tag::table:
        return read<Table>();
    }
    throw ProtocolError("unknown kind of value");
  }
  std::string_view take(std::size_t size) {
    if (size > in_.size()) throw ProtocolError("a message is cut short");
    const std::string_view bytes = in_.substr(0, size);
    in_.remove_prefix(size);
    return bytes;
  }

  std::string_view in_;
  int depth_ = 0;
};

template <std::size_t Index = 0>
Message read_message(Decoder& decoder, std::size_t kind) {
  if constexpr (Index == std::variant_size_v<Message>) {
    throw ProtocolError("unknown kind of message");
  } else {
    if (kind == Index) return decoder.read<std::variant_alternative_t<Index, Message>>();
    return read_message<Index + 1>(decoder, kind);
  }
}

using Length = std::uint32_t;

void check_size(std::size_t size) {
  if (size > largest_message) {
    throw ProtocolError(fmt::format("{} MB is more than the {} MB that one message may hold",
                                    size >> 20U, largest_message >> 20U));
  }
}

}  // namespace

void check_version(const Setup& setup) {
  if (setup.version == protocol_version) return;
  throw InputError(fmt::format(
      "the worker speaks protocol {} and the driver {}. Use one version of chronofleet for both.",
      protocol_version, setup.version));
}

void append_frame(std::string& buffer, const Message& message) {
  const std::size_t start = buffer.size();
  Encoder encode(buffer);
  encode(Length{0});
  encode(static_cast<std::uint8_t>(message.index()));
  std::visit(encode, message);
  const std::size_t size = buffer.size() - start - sizeof(Length);
  if (size > largest_message) buffer.resize(start);
  check_size(size);
  const auto length = static_cast<Length>(size);
  std::memcpy(&buffer[start], &length, sizeof length);
}

bool starts_with_outcome(std::string_view buffer) {
  return buffer.size() > sizeof(Length) &&
         static_cast<std::uint8_t>(buffer[sizeof(Length)]) == Message(Outcome()).index();
}

std::optional<Message> take_frame(std::string_view& buffer) {
  if (buffer.size() < sizeof(Length)) return std::nullopt;
  const auto length = Decoder(buffer).read<Length>();
  check_size(length);
  if (buffer.size() - sizeof(Length) < length) return std::nullopt;
  Decoder decoder(buffer.substr(sizeof(Length), length));
  buffer.remove_prefix(sizeof(Length) + length);
  return read_message(decoder, decoder.read<std::uint8_t>());
}

}  // namespace chronofleet::detail
